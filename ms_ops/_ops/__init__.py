"""One module per operator: its public function, its signature and its gradient."""
