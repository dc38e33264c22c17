"""What a bot's author does: start a bot, check it, practise, compare and debug."""
