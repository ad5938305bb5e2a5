// Trades a key for a session cookie. The key itself is kept nowhere.

import { session } from "../api.js";
import { h } from "../lib/dom.js";
import { field, showProblem, whileBusy } from "../ui/controls.js";
import { notice } from "../ui/surfaces.js";

export function brand() {
  return h("div.brand", h("img", { src: "static/icon.svg", alt: "", width: 28, height: 28 }), "Regulars");
}

export function signInPage(problem, onSignedIn) {
  const input = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const submit = h("button.button.primary", "Sign in");

  async function signIn() {
    await session.start(input.value.trim());
    await onSignedIn();
  }

  function onsubmit(event) {
    event.preventDefault();
    whileBusy(submit, signIn, (error) => {
      showProblem(
        input,
        error.status === 401 ? "That key is not valid, or has been revoked." : error.message,
      );
      input.select();
    });
  }

  return h(
    "main.sign-in",
    brand(),
    h(
      "form.card.stack",
      { onsubmit },
      h("h1", "Sign in"),
      problem && notice(problem, { tone: "warning" }),
      field("Key", input, { hint: ["Ask an administrator, or run ", h("code", "regulars key create")] }),
      submit,
    ),
  );
}
