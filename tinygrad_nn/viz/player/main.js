// Starts the page.

/** @type {Player | undefined} A live page has none until Python has answered. */
let player;

/** @param {PlayerData} data */
function loadPlayer(data, row = 0) {
  if (player) {
    player.load(data, row);
  } else {
    player = new Player(data, row);
    connectControls(player);
  }
  return player;
}

function startPage() {
  document.body.classList.toggle("embedded", isEmbedded);
  followTheme();
  addEventListener("keydown", (event) => onKeyDown(event, player));
  addEventListener("keyup", onKeyUp);
  /** @type {PageData} */
  const data = JSON.parse(find("#data").textContent);
  if (data.scenes) loadPlayer(data);
}

startPage();
