// A game's page: its tabs, its storage, its notices and its replays. See docs/browser.md.
"use strict";
const Page = (() => {
  const settings = JSON.parse($("settings").textContent);
  // A stored game or score is used only under the rules that it was played by.
  const rulesKey = JSON.stringify([settings.version, settings.setup.options]);
  const tabs = new Map();
  const storageKey = (name) => `arena:${location.pathname.replace(/\.html$/, "")}:${name}`;

  function recall(name) {
    try {
      return JSON.parse(localStorage.getItem(storageKey(name)));
    } catch {
      return null;
    }
  }

  /** Keep a value for the next visit, and say whether the browser allowed it. */
  function keep(name, value) {
    try {
      localStorage.setItem(storageKey(name), JSON.stringify(value));
      return true;
    } catch {
      complain("This browser does not let the page store anything, so a reload will lose your game and your code.");
      return false;
    }
  }

  function complain(...parts) {
    $("trouble").replaceChildren(html("p", {}, ...parts));
    $("trouble").hidden = false;
  }

  function loadScript(src, integrity) {
    const check = integrity && { integrity, crossOrigin: "anonymous" };
    return new Promise((onload, onerror) => document.head.append(html("script", { src, onload, onerror, ...check })));
  }

  /** Say that a library did not arrive, and what to do about it. */
  function cannotLoad(title, { copy, address }) {
    const cause = copy
      ? "from this site, whose copy is missing or damaged. "
      : `from ${new URL(address).host}: it is out of reach, or sent a file with the wrong digest. ` +
        "Check your connection, and reload. ";
    complain(html("b", {}, `${title} could not be loaded `), cause,
      "Whoever runs this site can put a copy in it with ", html("code", {}, "arena publish --offline"),
      " or ", html("code", {}, "arena serve --offline"), ".");
    for (const waiting of document.querySelectorAll(".loading")) waiting.textContent = "Not loaded.";
  }

  /** Open a game in the replay viewer. `output` is what the bot in `seat` wrote, by turn. */
  async function watch({ seed, moves, seat, output = {}, fault }, names) {
    const replay = await Python.ask("replay", { seed, moves, names });
    const frame = html("iframe", { title: "Replay", src: $("watching").querySelector("a").href });
    frame.onload = () => {
      frame.contentWindow.postMessage({ ...replay, names, seat, output, fault }, "*");
      frame.focus();
    };
    $("watching").querySelector("iframe")?.remove();
    $("watching").append(frame);
    $("watching").showModal();
  }

  /** Show the tab that the address names. The rest of the address is acted on once, and then dropped. */
  function follow() {
    const asked = new URLSearchParams(location.hash.slice(1));
    const shown = [...tabs.keys()].find((name) => asked.has(name)) ?? "play";
    history.replaceState(null, "", `#${shown}`);
    for (const name of tabs.keys()) {
      $(`${name}-tab`).hidden = name !== shown;
      $(`${name}-link`).ariaCurrent = name === shown ? "page" : null;
    }
    tabs.get(shown)(asked);
  }

  $("watching").onclose = () => $("watching").querySelector("iframe")?.remove();
  addEventListener("message", ({ source, data }) => {
    if (data === "close" && source === $("watching").querySelector("iframe")?.contentWindow) $("watching").close();
  });
  addEventListener("hashchange", follow);
  addEventListener("DOMContentLoaded", follow);

  /** Have `open` called, with the address's parameters, whenever the tab of this name is shown. */
  const tab = (name, open) => tabs.set(name, open);
  return { settings, rulesKey, storageKey, recall, keep, complain, loadScript, cannotLoad, watch, tab };
})();
