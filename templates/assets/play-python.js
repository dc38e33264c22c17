// Loads Pyodide, and sends requests to arena/site/browser/worker.py, which runs in a worker in a sandboxed frame.
"use strict";
const Python = (() => {
  const { pyodide: library, files, setup } = Page.settings;
  const frameLoaded = new Promise((resolve) => addEventListener("load", resolve));
  let download, started; // promises of Pyodide's files, and of a worker that is ready
  let port; // to that worker
  let queue = Promise.resolve(); // settles when the last request has been answered
  let abandon = () => {}; // gives up the request that is being answered

  function decoded(base64) {
    const text = atob(base64), bytes = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
    return bytes;
  }

  async function fromCopy() {
    await Page.loadScript(library.copy);
    const unzipped = (packed) => new Blob([decoded(packed)]).stream().pipeThrough(new DecompressionStream("gzip"));
    return Object.entries(window.pyodideCopy).map(([name, packed]) => [name, new Response(unzipped(packed))]);
  }

  const fromCdn = () => Promise.all(library.digests.map(async ([name, integrity]) =>
    [name, await fetch(library.address + name, { integrity, credentials: "omit", referrerPolicy: "no-referrer" })]));

  async function pyodideFiles() {
    const responses = await (library.copy ? fromCopy() : fromCdn());
    const contents = responses.map(async ([name, response]) => [name, await response.arrayBuffer()]);
    return Object.fromEntries(await Promise.all(contents));
  }

  /** Wait for the worker's answer. With `patience`, give up after that many seconds with no sign of life. */
  function answer({ patience, progress } = {}) {
    let timer;
    return new Promise((resolve, reject) => {
      const tooSlow = `It spent over ${patience} seconds on one move, so it was stopped. Look for an endless loop.`;
      const watch = () => {
        clearTimeout(timer);
        if (patience) timer = setTimeout(() => reject(new Error(tooSlow)), 1000 * patience);
      };
      abandon = () => reject(new DOMException("It was stopped.", "AbortError"));
      port.onmessage = ({ data }) => {
        watch();
        if (data.error) reject(new Error(`Python stopped: ${data.error}`));
        else if (data.answer) resolve(data.answer);
        else progress?.(Number(data.games));
      };
      watch();
    }).then(JSON.parse).finally(() => {
      clearTimeout(timer);
      abandon = () => {};
    });
  }

  /** Start a new worker, which ends the one before it. */
  async function launch() {
    download ??= pyodideFiles();
    const pyodide = await download.catch((error) => {
      Page.cannotLoad("Python", library);
      throw new Error("Python is not loaded.", { cause: error });
    });
    await frameLoaded;
    const channel = new MessageChannel();
    port?.close();
    port = channel.port1;
    const sources = Object.fromEntries(Object.entries(files).map(([name, content]) => [name, decoded(content)]));
    $("python").contentWindow.postMessage({ pyodide, files: sources, setup }, "*", [channel.port2]);
    const { data: { error } } = await new Promise((resolve) => port.onmessage = resolve);
    if (!error) return;
    const advice = `Try a newer one. The error was: ${error}`;
    Page.complain(html("b", {}, "Python could not start in this browser. "), advice);
    throw new Error("Python is not running.");
  }

  function restart() {
    started = launch();
    started.catch(() => {}); // The page has said why, and each request fails in its turn.
    return started;
  }
  const start = () => started ?? restart();

  /**
   * Call a method of the Python class BrowserWorker, after any earlier calls. A failure restarts Python.
   * `how` may have a `signal` that stops the call, and `patience` and `progress` for `answer`.
   */
  function ask(method, given, how = {}) {
    const asked = queue.then(async () => {
      await start();
      how.signal?.throwIfAborted();
      const stop = () => abandon();
      how.signal?.addEventListener("abort", stop);
      port.postMessage(JSON.stringify([method, given]));
      try {
        return await answer(how);
      } catch (error) {
        restart();
        throw error;
      } finally {
        how.signal?.removeEventListener("abort", stop);
      }
    });
    queue = asked.catch(() => {});
    return asked;
  }

  // `patience` is how many seconds the editor's bot may spend on one move.
  return { start, ask, patience: 10 };
})();
