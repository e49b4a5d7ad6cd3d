"""What an assistant does with the vault: file a sentence, recall for a message, know an entity."""
