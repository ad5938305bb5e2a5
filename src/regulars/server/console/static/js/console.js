// The console's entry point: signs in, then shows the page that the address names.

import { listAgents, session, sessionEvents } from "./api.js";
import { currentAddress } from "./lib/address.js";
import { fill } from "./lib/dom.js";
import { clearSearch } from "./lib/last-search.js";
import { signInPage } from "./pages/sign-in.js";
import { shell } from "./shell.js";
import { closeDialog } from "./ui/dialog.js";
import { load } from "./ui/surfaces.js";

const ENDED = "Your session has ended. Sign in again to go on.";

const app = document.getElementById("app");
let key = null;

/** Show the page in the address. `moved` says that the user went there, so the focus should follow. */
async function show({ moved = false } = {}) {
  closeDialog();
  await load(app, build, { keep: app.hasChildNodes() });
  if (!key) app.querySelector("input")?.focus();
  else if (moved) app.querySelector("h1")?.focus();
}

async function build() {
  const { token } = currentAddress();
  let problem = key && ENDED;
  if (token) {
    history.replaceState(null, "", location.pathname);
    try {
      key = await session.start(token);
    } catch (error) {
      problem = error.status === 401 ? "That sign-in link has been used or has expired." : error.message;
    }
  }
  try {
    key ??= await session.current();
    return shell(key, await listAgents(), show);
  } catch (error) {
    // Many signed-out browsers behind one address get 429 in place of 401, and can still sign in.
    if (error.status !== 401 && !(error.status === 429 && !key)) throw error;
    return signedOut(problem);
  }
}

function signedOut(problem) {
  key = null;
  clearSearch();
  document.title = "Sign in · Regulars";
  return signInPage(problem, () => show({ moved: true }));
}

sessionEvents.addEventListener("ended", () => {
  closeDialog();
  fill(app, signedOut(ENDED)).querySelector("input").focus();
});
addEventListener("hashchange", () => show({ moved: true }));
show();
