// Package drivertest is the conformance suite: it holds a dialect, on a real broker, to the one behaviour
// that the session expects. A new dialect calls Run from a test of its own.
package drivertest

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"

	"acklab/internal/broker/policy"
	"acklab/internal/messaging"
	"acklab/internal/remote"
)

// Target is a dialect with a running broker.
type Target struct {
	Connect  func(context.Context, remote.Endpoint, policy.Naming) (messaging.Broker, error)
	Endpoint func() remote.Endpoint
	Naming   policy.Naming // its Main has two wildcards
	Features

	Private func(*testing.T) Target // starts a broker that no other test uses
	Restart func()                  // stops such a broker cleanly, and starts it again
}

// Features are the ways in which brokers may differ.
type Features struct {
	Atomic               bool // a commit's sends and acknowledgements take effect together
	HoldsWhileListing    bool // reading bodies hides the messages from consumers
	LimitAppliesOnReturn bool // the attempt limit is looked at only when a delivery comes back
}

// The words that name a group's queues.
const (
	first  = "first"
	second = "second"
)

var groups atomic.Int64

// Run runs every case but those named, in parallel.
func Run(t *testing.T, target Target, except ...string) {
	for _, c := range cases {
		if !slices.Contains(except, c.name) {
			Fixture{T: t, Target: target}.each(c.name, c.run)
		}
	}
}

// each runs a subtest on queues of its own.
func (s Fixture) each(name string, test func(Fixture)) {
	s.Run(name, func(t *testing.T) {
		t.Parallel()
		test(On(t, s.Target, fmt.Sprint("conformance-", groups.Add(1)), first))
	})
}

var cases = []struct {
	name string
	run  func(Fixture)
}{
	{"Identity", identity},
	{"PipelinedSendsKeepTheirOrder", pipelinedSendsKeepTheirOrder},
	{"HigherPriorityGoesFirst", higherPriorityGoesFirst},
	{"AWaitEndsHarmlessly", aWaitEndsHarmlessly},
	{"CompetingConsumersNeverShare", competingConsumersNeverShare},
	{"AGroupWaitsForItsHolder", aGroupWaitsForItsHolder},
	{"ADelayedMessageDoesNotHoldItsGroupBack", aDelayedMessageDoesNotHoldItsGroupBack},
	{"DeadLettersOfOneGroupCanBeHeldTogether", deadLettersOfOneGroupCanBeHeldTogether},
	{"GroupsKeepTheirOrderAmongWorkers", groupsKeepTheirOrderAmongWorkers},
	{"ReceiveByBusinessID", receiveByBusinessID},
	{"TheLastFailureDeadLetters", theLastFailureDeadLetters},
	{"TheLastFailureSkipsTheDelay", theLastFailureSkipsTheDelay},
	{"DiscardLeavesNothing", discardLeavesNothing},
	{"UnlimitedAttempts", unlimitedAttempts},
	{"ALoweredLimitEndsInTheDLQ", aLoweredLimitEndsInTheDLQ},
	{"ADelayedMessageBlocksNothing", aDelayedMessageBlocksNothing},
	{"BackoffIsNeverEarly", backoffIsNeverEarly},
	{"FailChargesAllThatIsHeldAndNothingElse", failChargesAllThatIsHeldAndNothingElse},
	{"ACrashCountsAndDelays", aCrashCountsAndDelays},
	{"ReleaseCountsNothing", releaseCountsNothing},
	{"OneDeliveryCommitsWithoutTheOthers", oneDeliveryCommitsWithoutTheOthers},
	{"AloneFailsWithoutTheOthers", aloneFailsWithoutTheOthers},
	{"StagedSendsWaitForTheCommit", stagedSendsWaitForTheCommit},
	{"SendsAndDeliveriesSettleTogether", sendsAndDeliveriesSettleTogether},
	{"AKeyedSendArrivesOnceDespiteACrash", aKeyedSendArrivesOnceDespiteACrash},
	{"Expiry", expiry},
	{"ADeadLetterNeverExpires", aDeadLetterNeverExpires},
	{"QueuesKeepApart", queuesKeepApart},
	{"ContentSurvivesTheWayToTheDLQ", contentSurvivesTheWayToTheDLQ},
	{"AForeignMessageHasAStableID", aForeignMessageHasAStableID},
	{"ProvisionIsRepeatableAndConcurrent", provisionIsRepeatableAndConcurrent},
	{"StatsAndQueues", statsAndQueues},
	{"ListingDepths", listingDepths},
	{"ADeepListingIsComplete", aDeepListingIsComplete},
	{"AScanChangesNothing", aScanChangesNothing},
	{"ATransferWaitsForAReader", aTransferWaitsForAReader},
	{"ATransferTouchesOnlyWhatWasDecided", aTransferTouchesOnlyWhatWasDecided},
	{"ATransferTellsTwinsApart", aTransferTellsTwinsApart},
	{"ALetterThatDiesAgainKnowsItsQueue", aLetterThatDiesAgainKnowsItsQueue},
	{"ATransferReportsWhatAnotherClientTook", aTransferReportsWhatAnotherClientTook},
	{"TransfersAtOnceShareTheMessages", transfersAtOnceShareTheMessages},
	{"ABatchArrivesOnceAndARehearsalNever", aBatchArrivesOnceAndARehearsalNever},
	{"RemoveTakesOneGroupWhole", removeTakesOneGroupWhole},
	{"RemoveTakesWhatAWorkerHolds", removeTakesWhatAWorkerHolds},
	{"TheNarrowestScopeWinsSettingBySetting", theNarrowestScopeWinsSettingBySetting},
}
