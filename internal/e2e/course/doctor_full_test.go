//go:build full

package course_test

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
	"acklab/internal/shop/order"
	"acklab/internal/stomp"
)

// misconfigure makes a management call as an administrator might, behind lab's back.
func misconfigure(l e2e.Lab, operation string, arguments ...any) {
	l.Helper()
	conn, err := stomp.Dial(l.Ctx(), l.Endpoint())
	e2e.Must(l.T, err)
	defer conn.Close()
	f := frame.New(frame.SEND, frame.Destination, "activemq.management", "_AMQ_ResourceName", "broker",
		"_AMQ_OperationName", operation)
	f.Body, err = json.Marshal(arguments)
	e2e.Must(l.T, err)
	e2e.Must(l.T, conn.Do(f))
}

func TestDoctorFindsOrdersThatWillLoopOrVanishOnArtemis(t *testing.T) {
	t.Parallel()
	l := e2e.OnShared(t, "artemis")
	looping, vanishing, unbound := l.Lane(order.Acknowledgement), l.Lane(order.Retry), l.Lane(order.OnceOnly)
	for _, lane := range []order.Lane{looping, vanishing, unbound} {
		e2e.Must(t, l.Connect().Provision(l.Ctx(), lane.Queue(order.Orders)))
	}
	misconfigure(l, "addAddressSettings", looping.Queue(order.Orders),
		`{"maxDeliveryAttempts":0,"deadLetterAddress":"`+looping.Queue(order.DLQ)+`"}`)
	misconfigure(l, "addAddressSettings", vanishing.Queue(order.Orders),
		`{"maxDeliveryAttempts":3,"deadLetterAddress":"nowhere"}`)
	misconfigure(l, "destroyQueue", unbound.Queue(order.DLQ), true, false) // Its address stays.

	l.Exec("doctor").Is(exit.Failure).Checks(
		"name=lanes result=fail problem=loop queue="+looping.Queue(order.Orders),
		"name=lanes result=fail problem=vanish queue="+vanishing.Queue(order.Orders),
		"name=lanes result=fail problem=vanish queue="+unbound.Queue(order.Orders),
	).Says("will loop", "will vanish", "nowhere has no queue", unbound.Queue(order.DLQ)+" has no queue")

	l.OK("clear")
	l.OK("s06 produce")
	l.OK("doctor").Checks("name=lanes result=ok lanes=1")
}

func TestDoctorOnSomebodyElsesArtemis(t *testing.T) {
	t.Parallel()
	teacher, endpoint := e2e.StockArtemis(t, func(etc string) {
		e2e.Rewrite(t, filepath.Join(etc, "artemis-users.properties"), `\z`, "\nstudent = student-secret\n")
		e2e.Rewrite(t, filepath.Join(etc, "artemis-roles.properties"), `\z`, "\nstudents = student\n")
		e2e.Rewrite(t, filepath.Join(etc, "broker.xml"),
			`type="(send|consume|createNonDurableQueue|createAddress)" roles="amq"`,
			`type="$1" roles="amq,students"`)
	})
	teacher.OK("doctor").Checks("name=attempts result=ok measured=3", "name=dlq result=ok",
		"name=delivery-count result=warn seen=1,unknown,unknown", "name=atomic-replay result=ok atomic=false copies=1")
	hasNoNamespace(teacher)

	endpoint.User, endpoint.Password = "student", "student-secret"
	student := teacher.With("LAB_BROKER=" + endpoint.URLWithLogin())
	student.OK("doctor").Checks("name=broker result=ok manage=false",
		"name=attempts result=unknown", "name=lanes result=unknown").
		Says("manage permission")
	leaveFiles(student, "", "mine")
	student.OK("namespaces", "NAMESPACE name=mine orders=unknown dlq=unknown").Says("manage permission")
	student.OK("clear --namespace mine", "CLEARED messages=0").Says("manage permission")
}
