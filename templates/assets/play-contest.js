// On a contest's server, lets a competitor submit the editor's bot and open their own versions.
"use strict";
{
  const game = encodeURIComponent(Page.settings.game), submitPage = `../upload?game=${game}`;
  const signIn = () => html("a", { href: submitPage }, "Sign in");

  /** Ask the server for JSON. A refusal becomes an Error with the server's own words. */
  async function request(address, options = {}) {
    const response = await fetch(address, { ...options, headers: { accept: "application/json" } }).catch(() => null);
    const answer = await response?.json().catch(() => null);
    if (response?.ok && answer) return answer;
    throw new Error(answer?.detail ?? "The server cannot be reached. Try again.");
  }

  const sourceOf = (id) => request(`../me/sources/${encodeURIComponent(id)}.json`)
    .then(({ source }) => source, ({ message }) => Page.complain(message));

  /** Find out who is signed in, and list their versions. A copy of the site with no server offers neither. */
  async function refresh() {
    const me = await request(`../me/sources.json?game=${game}`);
    $("submit").hidden = false;
    $("own-versions")?.remove();
    for (const { id } of me.versions) Editor.openers.set(`version ${id}`, () => sourceOf(id));
    const options = me.versions.map(({ id, label }) => html("option", { value: `version ${id}` }, label));
    if (options.length) $("open").append(html("optgroup", { id: "own-versions", label: "My versions" }, options));
    return me;
  }

  async function offer() {
    const { name, pseudonym } = await refresh();
    $("submit-who").replaceChildren(...name
      ? ["You are signed in as ", html("b", {}, name), ". If the bot passes its check, it becomes your entry."]
      : [signIn(), " first, then come back. Your code stays in this browser."]);
    $("submit-naming").hidden = !name || Boolean(pseudonym);
    $("send").hidden = !name;
    $("refusal").hidden = true;
    $("submitting").showModal();
  }

  async function submit(event) {
    event.preventDefault();
    const query = new URLSearchParams({ filename: "bot.py", name: $("submit-name").value.trim() });
    $("send").disabled = true;
    $("refusal").hidden = true;
    try {
      await request(`${submitPage}&${query}`, { method: "POST", body: Editor.source() });
      $("submitting").close();
      location.assign(submitPage);
    } catch ({ message }) {
      Object.assign($("refusal"), { hidden: false, textContent: message });
    }
    $("send").disabled = false;
  }

  $("submit").onclick = () => offer().catch(({ message }) => Page.complain(message));
  $("cancel").onclick = () => $("submitting").close();
  $("submitting").onsubmit = submit;
  $("writing").addEventListener("shown", async ({ detail: asked }) => {
    if (location.protocol === "file:") return;
    await refresh().catch(() => {});
    const source = asked.has("version") ? await sourceOf(asked.get("version")) : undefined;
    if (source !== undefined) Editor.replace(source);
  });
}
