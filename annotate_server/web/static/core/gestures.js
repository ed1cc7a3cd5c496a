// One gesture is one action, on what was on the screen when it began.
//
// A gesture is a key from down to up, or a click or tap together with a quick second one in the same place. Once the
// scene has changed, the rest of the gesture is dropped here, before any control hears of it. So no control needs a
// guard of its own: whatever shows something new calls `sceneChanged()`.

const DOUBLE_CLICK_MS = 500;
const DOUBLE_KEY_MS = 300;
const REACH = { touch: 32, other: 8 }; // pixels between the halves of a double press
const MOVING = /^(Arrow|Page)/;

let scene = 0;
/** The latest gesture of each kind: its first event, and the scene that it began in. */
let [key, pointer] = [null, null];
let isPointerDown = false;

export function sceneChanged() {
  scene += 1;
}

/** Whether the key in hand was pressed just before too, and changed the scene. Quick typists do that on purpose. */
export const isDoubleKey = () => Boolean(key?.isDouble);

const isSpent = (gesture) => Boolean(gesture) && gesture.scene !== scene;
const follows = (gesture, event, limit) => isSpent(gesture) && event.timeStamp - gesture.first.timeStamp < limit;

function drop(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

function onKeyDown(event) {
  // Two clicks with a key between them are no double click.
  if (!isPointerDown) pointer = null;
  const isSame = key?.first.code === event.code;
  if (!event.repeat) key = { first: event, scene, isDouble: isSame && follows(key, event, DOUBLE_KEY_MS) };
  else if (!isSame || isSpent(key) || !mayRepeat(event)) drop(event);
}

/** A held key goes on typing or moving, but presses nothing twice. */
function mayRepeat(event) {
  if (event.key === "Enter") return event.target.matches("textarea") && !key.first.defaultPrevented;
  return MOVING.test(event.key) || !key.first.defaultPrevented;
}

function beginPointer(event) {
  const reach = REACH[event.pointerType] ?? REACH.other;
  const isNear = ({ clientX, clientY }) => Math.hypot(event.clientX - clientX, event.clientY - clientY) <= reach;
  // Tabs store nothing, and on a phone each slides to the place where the last one was.
  const isSecondHalf =
    follows(pointer, event, DOUBLE_CLICK_MS) && isNear(pointer.first) && !event.target.closest?.("nav");
  if (!isSecondHalf) pointer = { first: event, scene };
}

function onClick(event) {
  if (!event.detail) return; // by a key or a script
  if (!isPointerDown) beginPointer(event); // by a screen reader
  isPointerDown = false;
  if (isSpent(pointer)) drop(event);
}

const listen = (type, listener) => addEventListener(type, listener, { capture: true });

listen("keydown", onKeyDown);
// Space presses a button on its way up.
listen("keyup", (event) => event.key === " " && isSpent(key) && drop(event));
listen("pointerdown", (event) => {
  isPointerDown = true;
  beginPointer(event);
});
listen("pointercancel", () => (isPointerDown = false));
// Else the second half would still move the focus.
listen("mousedown", (event) => isPointerDown && isSpent(pointer) && drop(event));
listen("click", onClick);
