package manager

func (w wiring) networks() []Controller { return nil }
