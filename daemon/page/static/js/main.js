// Starts the page, and keeps it signed in and connected.

import { watchAlerts } from "./alerts/unseen.js";
import { access, send } from "./api.js";
import { watchCondition } from "./condition.js";
import { part } from "./dom.js";
import { attempt } from "./notices.js";
import { interrupt, recover, route } from "./router.js";
import { signIn } from "./signin.js";
import { connect, listen } from "./stream.js";

function start() {
  const session = new AbortController();
  const { signal } = session;
  const end = () => {
    session.abort();
    document.body.classList.add("locked");
    interrupt(signIn(start));
  };
  document.body.classList.remove("locked");
  access.addEventListener("refused", end, { signal });
  part("#sign-out").addEventListener("click", () => attempt(() => send("DELETE", ["session"]).then(end)), { signal });
  addEventListener("hashchange", route, { signal });
  listen("open", recover, signal);
  connect(signal);
  watchCondition(signal);
  watchAlerts(signal);
  route();
}

part("#skip").addEventListener("click", () => part("main").focus());
start();
