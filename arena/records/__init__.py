"""The data that the arena sends, hashes or stores: protocol messages, game records and saved games."""
