"""Messages, records and saved games: all that is sent, hashed or stored."""
