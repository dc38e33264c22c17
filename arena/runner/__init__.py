"""Running bots: `build` readies one, `sandbox` confines it, `referee` plays it, `pools` spread the work."""
