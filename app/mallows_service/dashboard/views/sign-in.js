// Asks for the admin key.

import { signIn } from "../api.js";
import { h } from "../dom.js";
import { field, FieldError, form, mark } from "../parts/form.js";
import { prose } from "../parts/layout.js";

export function signInView(onSignedIn, complaint) {
  const key = h("input", {
    name: "key",
    type: "password",
    autocomplete: "current-password",
    autofocus: true,
  });

  async function submit() {
    try {
      await signIn(key.value.trim());
    } catch (error) {
      throw new FieldError({ key: error.message });
    }
    onSignedIn();
  }

  const element = form(
    "card.sign-in",
    { button: "Sign in", doing: "Signing in", submit },
    h("h1", "Sign in"),
    field("Admin key", key, prose("`mallows keys show` prints it. It is kept in this tab only.")),
  );
  if (complaint) mark(key, complaint);
  return [element];
}
