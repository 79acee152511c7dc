// Signs in, and shows the view that the address names.

import { isSignedIn, session, signIn } from "./api.js";
import { h } from "./dom.js";
import { forgetAll } from "./kept.js";
import { leaveActions } from "./parts/action.js";
import { empty } from "./parts/layout.js";
import { fitView } from "./views/fit.js";
import { fitsView } from "./views/fits.js";
import { overviewView } from "./views/overview.js";
import { signInView } from "./views/sign-in.js";
import { tryView } from "./views/try.js";
import { uploadView } from "./views/upload.js";
import { userView } from "./views/user.js";
import { usersView } from "./views/users.js";

// Each view gets the address's query, and returns the page's elements.
const VIEWS = {
  "/": overviewView,
  "/fits": (query) => {
    if (!query.has("id")) return fitsView();
    return /^\d{1,15}$/.test(query.get("id")) ? fitView(query.get("id")) : lostView();
  },
  "/users": (query) => (query.get("id") ? userView(query.get("id")) : usersView(query)),
  "/try": tryView,
  "/upload": uploadView,
};

const main = document.querySelector("main");
const navigation = document.querySelector("nav");
const signOutButton = document.querySelector("#sign-out");

async function follow() {
  const key = location.hash.match(/^#key=(.*)/)?.[1];
  if (key === undefined) return show();
  history.replaceState(null, "", location.pathname);
  try {
    await signIn(decodeURIComponent(key));
    show();
  } catch (error) {
    leave(error.message);
  }
}

function show(complaint) {
  const [, route, query] = location.hash.match(/^#(\/[^?]*)\??(.*)/) ?? [null, "/", ""];
  const view = isSignedIn() ? (VIEWS[route] ?? lostView) : () => signInView(show, complaint);
  navigation.hidden = signOutButton.hidden = !isSignedIn();
  for (const link of navigation.children) {
    link.ariaCurrent = link.hash === `#${route}` ? "page" : null;
  }
  leaveActions();
  main.replaceChildren(...view(new URLSearchParams(query)));
  document.title = `${main.querySelector("h1").textContent} · mallows`;
  scrollTo(0, 0);
  (main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
}

function leave(complaint) {
  forgetAll();
  show(complaint);
}

const lostView = () => [
  h("h1", "No such page"),
  empty("This address names no view. ", h("a", { href: "#/" }, "Go to the overview")),
];

addEventListener("hashchange", follow);
session.addEventListener("refused", () => leave("The key is no longer valid."));
signOutButton.onclick = () => leave();
follow();
