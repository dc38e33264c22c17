"""What `master` plays by. It is copied into that bot, so it imports only the standard library."""

from .army import Army, army_for, spell, without
from .book import BOOK, Page, book_page, chance_of_first

__all__ = ["BOOK", "Army", "Page", "army_for", "book_page", "chance_of_first", "spell", "without"]
