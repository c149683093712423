// Asks for the API's token, and trades it for a cookie.

/** @import {View} from "./types.js" */
import { Failure, send } from "./api.js";
import { h } from "./dom.js";
import { form } from "./form.js";
import { button, field, icon } from "./widgets.js";

/**
 * @param {() => void} signedIn
 * @returns {View}
 */
export function signIn(signedIn) {
  const token = h("input", { type: "password", name: "token", required: true, autocomplete: "current-password" });
  const submit = async () => {
    try {
      await send("POST", ["session"], { token: token.value.trim() });
    } catch (error) {
      throw error instanceof Failure && error.status === 401 ? new Failure(401, "that is not the token") : error;
    }
    signedIn();
  };
  const element = h("div", { class: "panel sign-in" },
    h("span", { class: "emblem" }, icon("lock")),
    h("h1", {}, "Sign in"),
    form(submit,
      [field("Token", token, "Whoever runs situ set it in the configuration.")],
      [button("Sign in", { type: "submit", class: "primary" })]));
  return { title: "Sign in", element, shown: () => token.focus() };
}
