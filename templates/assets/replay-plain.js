// Draws a game that has no draw.js. Its states arrive as the text of `Game.picture`.
Replay.show({
  draw: ({ state }) => Object.assign(document.createElement("pre"), { textContent: state.picture, tabIndex: 0 }),
});
