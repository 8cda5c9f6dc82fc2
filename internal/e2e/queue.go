package e2e

// NewQueue makes a queue that is none of the lab's, whose first failure dead-letters.
func (l Lab) NewQueue(name string) string {
	queue := l.Prefix + "-" + name
	l.OK("queue create "+queue+" --max-attempts 1", "CREATED queue="+queue)
	return queue
}
