// The replay viewer, for any game. A game's draw.js passes its drawing to Replay.show. See docs/replays.md.
"use strict";
const Replay = (() => {
  const STEP_MS = 1400, MOTION_MS = 450, TURNING_POINTS = 3, MISTAKES_EACH = 2;
  const PIPS = [[], [4], [2, 6], [2, 4, 6], [0, 2, 6, 8], [0, 2, 4, 6, 8], [0, 2, 3, 5, 6, 8]]; // on a 3 × 3 grid
  const $ = (id) => document.getElementById(id);
  const given = (value) => value !== null && value !== undefined && value !== false;

  /** Give an element its attributes and children, leaving out any that are null, undefined or false. */
  function filled(element, attributes, children) {
    for (const [name, value] of Object.entries(attributes)) if (given(value)) element.setAttribute(name, value);
    element.append(...children.flat(Infinity).filter(given));
    return element;
  }
  const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
  const svg = (tag, attributes = {}, ...children) =>
    filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

  /** Draw a die. Seat 1's are rounder, so that colour is not the only sign of whose they are. */
  function die(face, seat, x, y, size, motion) {
    const pip = (spot) => svg("circle", { cx: 24 * (spot % 3 - 1), cy: 24 * (Math.floor(spot / 3) - 1), r: 9.5 });
    return svg("g", { class: `die seat${seat}`, transform: `translate(${x} ${y}) scale(${size / 100})` },
      svg("g", { class: motion },
        svg("rect", { x: -50, y: -50, width: 100, height: 100, rx: seat ? 38 : 12 }),
        PIPS[face]?.map(pip) ?? svg("text", { y: 18 }, face)));
  }

  function arrow([x, y], [toX, toY], gap = 0, kind = "") {
    const tip = Math.hypot(toX - x, toY - y) - gap, angle = Math.atan2(toY - y, toX - x) * 180 / Math.PI;
    return svg("path", {
      class: `arrow ${kind && `replay-${kind}`}`,
      d: `M${gap} -3H${tip - 16}V-11L${tip} 0L${tip - 16} 11V3H${gap}Z`,
      transform: `translate(${x} ${y}) rotate(${angle})`,
    });
  }

  /** Draw a ring around a place, for a `kind` of "better" or "mark". A mark's label goes above, the other below. */
  function ring([x, y], radius, kind, label = "") {
    const short = [...label].length > 12 ? `${[...label].slice(0, 11).join("")}…` : label;
    return svg("g", { class: `replay-ring replay-${kind}`, transform: `translate(${x} ${y})` },
      svg("circle", { r: radius }),
      short && svg("text", { y: kind === "mark" ? 5 - radius : radius + 7 }, short));
  }

  /** Return a copy of a state with some keys set and others dropped. */
  function changed(state, { set, drop = [] }) {
    const next = { ...state, ...set };
    for (const key of drop) delete next[key];
    return next;
  }

  /** Rebuild every step from its change to the one before. `departures` has the steps that a seat saw differently. */
  function unpack(changes, sentences, departures = {}) {
    let whole = {}, previous = null;
    return changes.map((change, place) => {
      whole = changed(whole, change);
      const seen = departures[place];
      const state = seen ? changed(whole, seen) : whole;
      const step = { state, events: (seen ?? change).events ?? [], says: seen?.says ?? sentences[place], previous };
      previous = step;
      return step;
    });
  }

  /** Return each list item's turn, and how many steps of that turn come before it. */
  function addresses(items) {
    let turn = 0, step = -1;
    return items.map(({ dataset }) => {
      turn = Number(dataset.turn ?? turn);
      step = dataset.turn ? 0 : step + 1;
      return { turn, step };
    });
  }

  /** Return the better move and the marks that a step's annotations ask the drawing to show. */
  function pointers(annotations) {
    const found = { better: null, marks: [] };
    for (const { dataset: { seat, better, marks } } of annotations) {
      if (better) found.better = { seat: Number(seat), action: JSON.parse(better) };
      if (marks) found.marks.push(...JSON.parse(marks).map((mark) => ({ ...mark, seat: Number(seat) })));
    }
    return found;
  }

  /** Choose the marks to list under the account: each seat's worst mistakes, and the largest other changes. */
  function turningPoints(marked) {
    const largest = (selector, most) => marked
      .filter(({ annotation }) => annotation.matches(selector))
      .sort((a, b) => b.annotation.dataset.size - a.annotation.dataset.size)
      .slice(0, most);
    const mistakes = [0, 1].flatMap((seat) => largest(`.mistake.seat${seat}`, MISTAKES_EACH));
    return [...mistakes, ...largest(".luck, .shift", TURNING_POINTS)].sort((a, b) => a.place - b.place);
  }

  /** Say whether a key press is for the browser, or for the element that has the focus, and not for the viewer. */
  function isForOthers({ key, target, altKey, ctrlKey, metaKey }) {
    if (altKey || ctrlKey || metaKey || target.closest("#rules")) return true;
    if (key === " ") return target.matches("button, select, summary");
    // The viewer takes ← and → even from the choices of view and speed, which still have ↑ and ↓.
    return target.matches("pre, .plain") && target.scrollWidth > target.clientWidth;
  }

  /** Point the link back at the page that the reader came from, which site.js names in the address. */
  function leadBack() {
    const back = document.querySelector("a.back"), asked = new URLSearchParams(location.search).get("from");
    // Move the page's name from the address to the history, so that a shared address does not carry it.
    if (asked) history.replaceState({ from: asked }, "", location.pathname + location.hash);
    const from = history.state?.from;
    if (!back || !/^([a-z]+\/)?[\w-]+\.html$/.test(from)) return;
    const { href } = new URL(`../${from}`, location.href);
    if (href === back.href) return;
    back.href = href;
    back.lastChild.textContent = "Back";
  }

  function show({ draw, style = "", status = () => "", legend = () => [] }) {
    const { rules, steps: changes, views, chances, blind } = JSON.parse($("game").textContent);
    const items = [...$("steps").children], sentences = items.map((item) => item.firstChild.textContent);
    const everyAnnotation = items.map((item) => [...item.children]);
    const where = addresses(items), last = items.length - 1;
    const links = items.map((_, of) => html("a", { tabindex: -1, "data-place": of }));
    const graph = chances && replayGraph({ html, svg, chances, seek });
    const radios = [...document.getElementsByName("view")];
    let view; // the seat that is watched as, "0" or "1", or "" for a spectator
    let steps, annotations; // by place, as that view has them
    let marked; // the annotations that have a mark on the graph, each with its place
    let place = 0, playTimer = null, addressTimer;

    function address(of) {
      const { turn, step } = where[of];
      return `#turn=${turn}${step ? `&step=${step}` : ""}${view ? `&view=${view}` : ""}`;
    }

    function watchAs(seat) {
      view = seat;
      steps = unpack(changes, sentences, view ? views[view] : {});
      links.forEach((link, of) => link.href = address(of));
      for (const radio of radios) radio.checked = radio.value === view;
      annotations = everyAnnotation.map((all) => all.filter(({ dataset }) => dataset.seenBy.includes(view)));
      items.forEach((item, of) => item.replaceChildren(links[of], ...annotations[of]));
      steps.forEach((step, of) => Object.assign(step, pointers(annotations[of])));
      marked = annotations
        .flatMap((own, of) => own.map((annotation) => ({ place: of, annotation })))
        .filter(({ annotation }) => annotation.dataset.size);
      if (graph) showReview();
    }

    function showReview() {
      graph.plot(marked, view ? blind[view] : null);
      $("account").hidden = Boolean(view);
      $("withheld").hidden = !view;
      $("turning").replaceChildren(...turningPoints(marked).map(({ place: of, annotation }) => {
        const link = html("a", { href: address(of), "data-place": of }, `Turn ${where[of].turn}`);
        return html("li", {}, link, annotation.cloneNode(true));
      }));
    }

    function paint(to) {
      const from = place, step = steps[to];
      place = to;
      const picture = draw(step, rules);
      if (picture instanceof SVGElement) picture.setAttribute("role", "img");
      $("board").replaceChildren(picture);
      $("stage").classList.toggle("moving", to === from + 1);
      $("stage").classList.toggle("over", to === last);
      document.querySelectorAll(".status").forEach((text, seat) => text.textContent = status(step, seat, rules));
      $("caption").textContent = step.says;
      $("telling").className = to === last ? "result" : items[to].className;
      $("comment").replaceChildren(...annotations[to].map((annotation) => annotation.cloneNode(true)));
      $("telling").scrollTop = 0;
      $("link").textContent = `Turn ${where[to].turn}`;
      $("link").href = address(to);
      $("scrub").value = to;
      const odds = graph ? `. ${graph.moveTo(to)}` : "";
      $("scrub").setAttribute("aria-valuetext", `Step ${to} of ${last}, turn ${where[to].turn}${odds}`);
      for (const id of ["first", "back"]) $(id).ariaDisabled = to === 0;
      for (const id of ["next", "last"]) $(id).ariaDisabled = to === last;
      tellSoFar();
      select(links[from], links[to]);
    }

    /** Fill in the list of steps. A player's view masks those still to come, which would give secrets away. */
    function tellSoFar() {
      const isMasked = (of) => Boolean(view) && of > place;
      links.forEach((link, of) => {
        const text = isMasked(of) ? "Still to come" : steps[of].says;
        if (link.textContent !== text) link.textContent = text;
        items[of].toggleAttribute("data-masked", isMasked(of));
      });
      for (const link of document.querySelectorAll("#turning > li > a")) {
        link.parentNode.hidden = isMasked(Number(link.dataset.place));
      }
    }

    /** Select a step in the list, which is one stop for the Tab key and scrolls without moving the page. */
    function select(old, link) {
      Object.assign(old, { ariaCurrent: null, tabIndex: -1 });
      Object.assign(link, { ariaCurrent: "step", tabIndex: 0 });
      const list = $("steps"), { offsetTop: top, offsetHeight: height } = link.parentNode;
      if (list.contains(document.activeElement)) link.focus({ preventScroll: true });
      if (top < list.scrollTop || top + height > list.scrollTop + list.clientHeight) {
        list.scrollTop = top - list.clientHeight / 3;
      }
    }

    function go(to) {
      paint(Math.max(0, Math.min(to, last)));
      clearTimeout(addressTimer); // Browsers limit how often the address may change.
      addressTimer = setTimeout(() => history.replaceState(history.state, "", address(place)), 300);
    }

    function playOn() {
      go(place + 1);
      setPlaying(true);
    }

    function setPlaying(wanted) {
      const playing = wanted && place < last;
      const wait = STEP_MS / $("speed").value * (annotations[place].length ? 2 : 1); // Annotations take time to read.
      clearTimeout(playTimer);
      playTimer = playing ? setTimeout(playOn, wait) : null;
      $("play").textContent = playing ? "Pause" : "Play";
      $("stage").style.setProperty("--beat", `${playing ? Math.min(wait * 0.6, MOTION_MS) : MOTION_MS}ms`);
      $("telling").ariaLive = playing ? "off" : "polite"; // A screen reader could not keep up with play.
    }

    function toggle() {
      if (!playTimer) go(place === last ? 0 : place + 1);
      setPlaying(!playTimer);
      reveal();
    }

    /** Scroll the board and its sentence into view, unless the reader is moving through the list. */
    function reveal() {
      if (!$("steps").contains(document.activeElement)) $("viewer").scrollIntoView({ block: "nearest" });
    }

    function seek(to) {
      setPlaying(false);
      go(to);
      reveal();
    }

    /** Show the step and the view that an address names. */
    function follow(url) {
      clearTimeout(addressTimer);
      const asked = new URLSearchParams(new URL(url).hash.slice(1));
      const [turn, step] = ["turn", "step"].map((name) => Math.max(parseInt(asked.get(name)) || 0, 0));
      watchAs(radios.find((radio) => radio.value === asked.get("view"))?.value ?? "");
      setPlaying(false);
      paint(where.findLastIndex((one) => one.turn < turn || (one.turn === turn && one.step <= step)));
    }

    /** Return the place to which a key leads, or null if it leads nowhere. */
    function destination({ key, shiftKey, target }) {
      const stride = shiftKey ? 10 : 1, inList = $("steps").contains(target);
      if (key === "ArrowLeft" || (inList && key === "ArrowUp")) return place - stride;
      if (key === "ArrowRight" || (inList && key === "ArrowDown")) return place + stride;
      if (key === "Home") return 0;
      if (key === "End") return last;
      if (graph && key.toLowerCase() === "p") return marked.findLast((one) => one.place < place)?.place ?? 0;
      if (graph && key.toLowerCase() === "n") return marked.find((one) => one.place > place)?.place ?? last;
      return null;
    }

    function press(event) {
      if (isForOthers(event)) return;
      const to = destination(event);
      if (event.key === " ") toggle();
      else if (to !== null) seek(to);
      else return;
      event.preventDefault();
    }

    /** Follow a link within the page without adding to the history, so that Back leaves the replay. */
    function click(event) {
      const { target } = event;
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      if (target.matches("[href='#rules']")) {
        event.preventDefault();
        $("rules").open = true;
        $("rules").scrollIntoView();
        $("rules").firstChild.focus();
      } else if (target.matches("a[data-place]")) {
        event.preventDefault();
        seek(Number(target.dataset.place));
        $("viewer").scrollIntoView({ block: "nearest" });
      }
    }

    $("first").onclick = () => seek(0);
    $("back").onclick = () => seek(place - 1);
    $("next").onclick = () => seek(place + 1);
    $("last").onclick = () => seek(last);
    $("play").onclick = toggle;
    $("speed").onchange = () => setPlaying(Boolean(playTimer));
    $("scrub").oninput = () => seek(Number($("scrub").value));
    for (const radio of radios) {
      radio.onchange = () => {
        watchAs(radio.value);
        go(place);
      };
    }
    addEventListener("click", click);
    addEventListener("keydown", press);
    // A pending change of address may already have overwritten `location`, so take the event's own.
    addEventListener("hashchange", (event) => follow(event.newURL));

    document.head.append(html("style", {}, style));
    $("legend").append(...[...legend(rules), ...graph?.legend ?? []].map(([icon, name, note]) =>
      html("li", {}, html("span", { "aria-hidden": "true" }, icon), html("p", {}, html("b", {}, name), " ", note))));
    for (const part of document.querySelectorAll("#viewer, #views, #keys")) part.hidden = false;
    $("key").hidden = !$("legend").children.length;
    document.body.classList.add("live");
    leadBack();
    follow(location.href);
  }

  return { show, svg, die, arrow, ring };
})();
