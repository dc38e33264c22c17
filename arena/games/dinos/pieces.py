"""The four classes of Dinos piece. On the board, a piece is its class's initial, in capitals for seat 0."""

CLASS = {
    letter: name for name in ("queen", "flier", "skilled", "brawler") for letter in (name[0].upper(), name[0])
}
HANDS = ("FFSSSSSBBBB", "ffsssssbbbb")
MOVEMENT_DICE = {"queen": 2, "flier": 2, "skilled": 1, "brawler": 1}
ADVANTAGE_OVER = {
    "queen": ("flier", "skilled", "brawler"),
    "flier": ("brawler",),
    "skilled": ("flier",),
    "brawler": ("skilled",),
}
NAMES = {
    "queen": ("T-Rex", "Rearing Pony"),
    "flier": ("Pterosaur", "Pegasus"),
    "skilled": ("Non-Armored Dino", "Unicorn"),
    "brawler": ("Armored Dino", "Earth Pony"),
}
