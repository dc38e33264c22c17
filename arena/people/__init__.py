"""The people behind the bots, whom a contest and a class share: rosters, teams, entries and erasure."""
