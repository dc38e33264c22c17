"""Reading back what was played: leaderboards, histories, exports and their verification."""
