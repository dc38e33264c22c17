// The editor on the Write a bot tab. It keeps the code, and never runs it.
"use strict";
const Editor = (() => {
  const { ace: library, starter, setup } = Page.settings;
  // `opened` is the code as it was last opened or downloaded, which may be replaced without asking.
  let { code, opened } = Page.recall("code") ?? { code: starter, opened: starter };
  let editor, loading, marker;
  let echoing = false; // whether the code is being copied from another window, and so needs no saving
  // Each choice under Open has a function that returns its source.
  const openers = new Map(Object.entries({ ...setup.bots, starter }).map(([name, source]) => [name, () => source]));

  function save() {
    $("saved").textContent = Page.keep("code", { code, opened }) ? "Saved in this browser" : "Not saved";
  }

  async function load() {
    if (library.copy) await Page.loadScript(library.copy);
    for (const [name, integrity] of library.digests ?? []) await Page.loadScript(library.address + name, integrity);
    $("editor").replaceChildren();
    editor = ace.edit("editor", {
      value: code,
      mode: "ace/mode/python",
      useWorker: false,
      showPrintMargin: false,
      showFoldWidgets: false,
      fontFamily: "var(--mono)",
      fontSize: 13,
      wrap: true,
      enableKeyboardAccessibility: true, // Esc leaves the editor, so that Tab can move on.
      textInputAriaLabel: "Your bot’s code",
    });
    editor.renderer.setScrollMargin(8, 8);
    const bindKey = { win: "Ctrl-Enter", mac: "Cmd-Enter" };
    editor.commands.addCommand({ name: "run", bindKey, exec: () => $("run").click() });
    editor.on("change", () => {
      pointAt(null);
      if (echoing) return;
      code = editor.getValue();
      save();
    });
  }

  /** Mark the line of a fault, or with null clear the mark. */
  function pointAt(fault) {
    if (!editor) return;
    editor.session.removeMarker(marker);
    editor.session.clearAnnotations();
    if (!fault?.line) return;
    const row = fault.line - 1;
    marker = editor.session.addMarker(new ace.Range(row, 0, row, Infinity), "faulty", "fullLine");
    editor.session.setAnnotations([{ row, type: "error", text: fault.headline }]);
    editor.gotoLine(fault.line, 0);
  }

  /** Put other code in the editor, but ask before losing any changes. */
  function replace(source) {
    const losesChanges = code !== opened && code !== source;
    if (losesChanges && !confirm("Replace the code in the editor? Your changes to it will be lost.")) return;
    code = opened = source;
    editor?.setValue(source, -1);
    save();
  }

  function download() {
    const href = URL.createObjectURL(new Blob([code], { type: "text/x-python" }));
    html("a", { href, download: "mybot.py" }).click();
  }

  /** Make the manual's tabs work, and offer each whole bot in it to the editor. */
  function showManual() {
    const tabs = [...$("manual").querySelectorAll(".tools button")], pages = $("manual").querySelectorAll("article");
    for (const tab of tabs) {
      tab.onclick = () => tabs.forEach((other, place) => {
        other.ariaPressed = other === tab;
        pages[place].hidden = other !== tab;
      });
    }
    for (const example of $("manual").querySelectorAll("code.language-python")) {
      if (!example.textContent.includes("run(decide)")) continue;
      const onclick = () => {
        replace(example.textContent);
        $("writing").scrollIntoView({ block: "nearest" });
      };
      example.parentNode.after(html("button", { onclick }, "Put this bot in the editor"));
    }
  }

  $("open").onchange = async () => {
    const opener = openers.get($("open").value);
    $("open").value = "";
    const source = await opener?.();
    if (source !== undefined) replace(source);
  };
  $("download").onclick = download;
  // Follow the same page in another window, or each would overwrite the other's changes.
  addEventListener("storage", ({ key, newValue }) => {
    if (key !== Page.storageKey("code") || !newValue) return;
    ({ code, opened } = JSON.parse(newValue));
    echoing = true;
    editor?.setValue(code, -1);
    echoing = false;
  });
  showManual();
  Page.tab("write", (asked) => {
    loading ??= load().catch(() => Page.cannotLoad("The editor", library));
    editor?.resize();
    Python.start();
    $("writing").dispatchEvent(new CustomEvent("shown", { detail: asked }));
  });

  return { source: () => code, replace, pointAt, openers };
})();
