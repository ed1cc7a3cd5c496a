// The warning that recent items differ from earlier ones.

import { notice } from "../../components/surfaces.js";
import { panel } from "./panel.js";

export const drift = () =>
  panel(
    "div",
    (state) => [state.drift],
    ({ drifted, summary }) => drifted && notice(summary, "warn"),
  );
