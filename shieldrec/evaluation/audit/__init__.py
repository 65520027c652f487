"""The audit: the fewest accounts with which an attacker rigs an item, bare and behind the shield."""
