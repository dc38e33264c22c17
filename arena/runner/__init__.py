"""Running bots: `build` readies one, `launcher` confines it, `referee` plays it, `pools` spread the work."""
