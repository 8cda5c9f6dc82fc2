package evidence

import (
	"acklab/internal/home"
	"acklab/internal/shop/order"
)

// UsedNamespaces lists the namespaces that have files in the lab home.
// It skips folders that no command could have made.
func UsedNamespaces(h home.Home) ([]order.Namespace, error) {
	names, err := h.NamespaceNames()
	var used []order.Namespace
	for _, name := range names {
		namespace := order.Namespace(name)
		if checked, err := order.NewNamespace(namespace.Prefix(), namespace.Name()); err == nil && checked == namespace {
			used = append(used, namespace)
		}
	}
	return used, err
}
