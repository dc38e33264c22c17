"""Reports on games that were played: leaderboards, histories, exports and verification."""
