// Asks for the admin key.

import { signIn } from "../api.js";
import { h } from "../dom.js";
import { problem } from "../parts/layout.js";
import { commands } from "../parts/region.js";

export function signInView(onSignedIn, complaint) {
  const { element: trouble, run } = commands();
  const key = h("input", {
    id: "key",
    type: "password",
    autocomplete: "current-password",
    required: true,
    autofocus: true,
  });
  if (complaint) trouble.append(problem(complaint));

  function onsubmit(event) {
    event.preventDefault();
    run(async () => {
      await signIn(key.value.trim());
      onSignedIn();
    });
  }

  return [
    h(
      "form.card.sign-in",
      { onsubmit },
      h("h1", "Sign in"),
      h(
        "div.field",
        h("label", { for: "key" }, "Admin key"),
        key,
        h("small", h("code", "mallows keys show"), " prints it. It is kept in this tab only."),
      ),
      trouble,
      h("button.primary", "Sign in"),
    ),
  ];
}
