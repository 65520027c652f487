"""From suspect audiences to campaigns: their members and their targets."""
