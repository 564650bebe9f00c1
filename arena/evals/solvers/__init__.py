"""How a model is asked, apart from what an eval asks."""
