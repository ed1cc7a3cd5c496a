/**
 * Runs `task` every few seconds, never twice at once, while the tab is visible and until `signal` aborts.
 * Returns a function that runs it now. `onError` gets each failure, and null after a success.
 */
export function poll(task, seconds, signal, onError = () => {}) {
  let timer, running, again;

  async function run() {
    if (signal.aborted) return;
    if (running) return void (again = true);
    clearTimeout(timer);
    [running, again] = [true, false];
    try {
      await task();
      onError(null);
    } catch (error) {
      if (error.status === undefined) reportError(error);
      onError(error);
    }
    running = false;
    timer = setTimeout(() => document.hidden || run(), again ? 0 : seconds * 1000);
  }

  timer = setTimeout(run, seconds * 1000);
  document.addEventListener("visibilitychange", () => document.hidden || run(), { signal });
  return run;
}
