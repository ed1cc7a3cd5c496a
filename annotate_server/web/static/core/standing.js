// Watches that an open page is still so: the user has access and the same role, and the project is the same one.

import { api, projectPath, session, setRole } from "./api.js";
import { poll } from "./polling.js";

const SECONDS = 5;

/** Calls `onRole()` when the user has another role, and `onEnd(why)` with "revoked", "replaced" or "closed". */
export function watchStanding(project, { onRole, onEnd }, signal) {
  let [role, isChecking] = [session.user.role, false];

  async function check() {
    isChecking = true;
    const [user, now] = await Promise.all([api.get("session"), project && read(project)]).catch((error) => {
      if (!session.revoked) throw error;
      return [];
    });
    if (signal.aborted) return;
    if (!user) return onEnd("revoked");
    // Someone else has signed in from another tab, and the answers are about them.
    if (user.name !== session.user.name) return;
    setRole(user.role);
    if (project && now?.id !== project.id) return onEnd(now ? "replaced" : "closed");
    if (role === user.role) return;
    role = user.role;
    onRole();
  }

  const checkNow = poll(check, SECONDS, signal, () => (isChecking = false));
  // The check's own requests may be refused too, which must not start another.
  session.addEventListener("doubt", () => isChecking || checkNow(), { signal });
}

const read = ({ name }) =>
  api.get(projectPath(name)).catch((error) => (error.status === 404 ? null : Promise.reject(error)));
