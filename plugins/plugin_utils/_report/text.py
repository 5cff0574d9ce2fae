"""Prepares text for a terminal or a report."""

from __future__ import annotations


def printable(text: str) -> str:
    """Replace each control character with `?`. A server's reply could hold a terminal's control codes."""
    return "".join(character if character.isprintable() else "?" for character in text)


def counted(number: int, noun: str) -> str:
    """Return a number with its noun, as `1 error` or `2 errors`."""
    return f"1 {noun}" if number == 1 else f"{number} {noun}s"
