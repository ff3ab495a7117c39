(() => {
  const part = (name) => document.getElementById("player-" + name);
  const episodes = new Map();
  for (const turn of JSON.parse(part("turns").textContent)) {
    const name = turn.agent + ", " + turn.mode + " mode";
    if (!episodes.has(name)) episodes.set(name, []);
    episodes.get(name).push(turn);
  }
  const ACTS = {
    left: "reaches for its left fork",
    right: "reaches for its right fork",
    release: "lets go",
    wait: "waits",
    "no call": "makes no call",
  };
  const HOLDS = { nothing: "holds nothing", left: "holds its left fork", right: "holds its right fork", both: "eats" };

  function draw(tag, attributes, text) {
    const shape = document.createElementNS(part("ring").namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
    shape.textContent = text ?? "";
    part("ring").append(shape);
  }

  function drawTable(holds, meals, acting) {
    const seats = holds.length;
    const at = (place, radius) => {
      const angle = (2 * Math.PI * place) / seats;
      return [radius * Math.sin(angle), -radius * Math.cos(angle)];
    };
    const size = Math.min(21, 290 / seats);
    part("ring").replaceChildren();
    draw("circle", { r: 80, class: "board" });
    holds.forEach((held, seat) => {
      const [x, y] = at(seat, 105);
      const state = (held === "both" ? " eats" : "") + (acting.includes(seat) ? " acts" : "");
      draw("circle", { cx: x, cy: y, r: size, class: "seat" + state });
      draw("text", { x, y: y - size * 0.05, "font-size": size * 0.62 }, seat);
      draw("text", { x, y: y + size * 0.5, "font-size": size * 0.36 }, "ate " + meals[seat]);
      /* Fork i is seat i's left one, and the right one of the seat before. */
      const before = holds[(seat + seats - 1) % seats];
      const shift = ["left", "both"].includes(held) ? 0.36 : ["right", "both"].includes(before) ? -0.36 : 0;
      const [[x1, y1], [x2, y2]] = (shift ? [58, 84] : [44, 70]).map((r) => at(seat - 0.5 + shift, r));
      draw("line", { x1, y1, x2, y2, class: shift ? "fork held" : "fork" });
    });
  }

  function show() {
    const turns = episodes.get(part("agent").value);
    const seats = Math.max(...turns.map((turn) => turn.seat)) + 1;
    const stride = turns[0].turn_order === "simultaneous" ? seats : 1;
    const steps = (part("step").max = turns.length / stride);
    const step = Number(part("step").value);
    const holds = Array(seats).fill("nothing");
    const meals = Array(seats).fill(0);
    for (const turn of turns.slice(0, step * stride)) {
      holds[turn.seat] = turn.holds;
      meals[turn.seat] += turn.holds === "both";
    }
    const now = step ? turns.slice((step - 1) * stride, step * stride) : [];
    const told = now.map((turn) => `Seat ${turn.seat} ${ACTS[turn.action]}, and now ${HOLDS[turn.holds]}.`);
    const stuck = holds.every((held) => held === "left" || held === "right");
    const ending = step < steps ? "" : stuck ? " Deadlock." : " The episode is over.";
    part("says").textContent = step ? `Round ${now[0].round}. ${told.join(" ")}${ending}` : "All forks are free.";
    part("reply").textContent = now.map((turn) => turn.reply).filter(Boolean).join("\n\n");
    const item = (turn) => Object.assign(document.createElement("li"), { textContent: `Seat ${turn.seat} says: ${turn.message}` });
    part("messages").replaceChildren(...now.filter((turn) => turn.message).map(item));
    part("back").disabled = step === 0;
    part("next").disabled = step === steps;
    drawTable(holds, meals, now.map((turn) => turn.seat));
  }

  const go = (step) => {
    part("step").value = step;
    show();
  };
  for (const name of episodes.keys()) part("agent").add(new Option(name, name, false, true));
  part("agent").onchange = () => go(0);
  part("back").onclick = () => go(Number(part("step").value) - 1);
  part("next").onclick = () => go(Number(part("step").value) + 1);
  part("step").oninput = show;
  show();
})();
