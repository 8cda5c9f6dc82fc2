package evidence

// Lookup judges one of the updated orders, whether or not Pick would choose it. It has no state if there is none.
func (l *Logs) Lookup(scenario, businessID string) (Order, error) {
	n, known := l.numbers[digestOf(key{scenario, businessID})]
	if !known {
		return Order{}, nil
	}
	defer l.closeFiles()
	return l.judgeEntry(n)
}

// CompareAge sorts orders that Pick or Lookup gave, as they were sent.
func (l *Logs) CompareAge(a, b Order) int {
	return l.compareAge(l.numbers[a.digest()], l.numbers[b.digest()])
}
