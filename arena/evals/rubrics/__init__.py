"""Criteria for good answers: writing them, finding them in documents, and measuring them."""
