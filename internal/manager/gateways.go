package manager

func (w wiring) gateways() []Controller { return nil }
