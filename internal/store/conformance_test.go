package store

import (
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/hourgate/hourgate/internal/testkit"
)

// conformance is what holds of any store. Each of these runs by itself on SQLite, and on real servers under TestPostgres and TestClickHouse.
var conformance = []func(*testing.T){
	TestAlerts_GoOnceAndInOrderToThoseWhoHeardOfThem, TestAlerts_AreListedAndExpire,
	TestAppend_ReadsBackTheSame, TestAppend_StoredIDAddsNothing, TestAppend_FirstOfTwoWithOneIDWins,
	TestAppend_RetryCountsOnceEvenAfterCompaction, TestAppend_InvalidRecordFailsTheWholeCall, TestAppend_CancelledStoresNothing,
	TestAppend_TextStaysText, TestAppend_NameThatIsNotUTF8CanBeFiltered, TestAppend_LimitsSeriesAcrossProcessesAndRestarts,
	TestAppendNew_CountsWhatWasNotThere, TestKeyUse_AddsUpByPeriod,
	TestClockEvents_AreKeptOnceAndExpire,
	TestJobSums_PairOnlyTheJobsThatHaveBothFigures, TestLatestJobs_AgreesWithJobs,
	TestJob_EndsOnceThoughTwoProcessesRanIt, TestLeases_FromBeforeTheClockWentBackAreOver, TestHeads_AreTheFirstOfEachQueue,
	TestMaintain_CompactionChangesNoFigure, TestMaintain_Expires, TestMaintain_BesideWritersAndReaders,
	TestRecords_AgreeWithAPlainSearch,
	TestRollups_CompactionBetweenPagesChangesNothing, TestRollups_LocalDaysSumExactly, TestRollups_QuarterIsInARangeIfItsStartIs,
	TestSample, TestSample_ExpiredRecordsTakeNoneOfTheBudget, TestLatestVersion_IsThatOfTheLastMigration,
	TestStore_KeepsAnyBytesAndSortsByThem, TestVisitQueue_ShowsEachJobOnceInOrder, TestJobs_ReplicasNeitherShareNorSkipOne,
	TestCopy_LosesNothingAndTakesMore, TestCopy_LeavesAnOlderFormatAsItIs, TestPrune_TakesWhatItCounts,
	TestWriter_EveryRecordIsStoredOrCounted, TestWriter_DropsOnlyTheInvalidRecord,
}

// ofTables are the tests that reach into the tables of records and rollups, or whose promise ClickHouse
// does not make. onlyClickHouse has its own of damage and of backups.
var ofTables = []func(*testing.T){
	TestMaintain_DamageStopsNothingElse, TestReads_SayWhatIsWrong, TestBackup_IsOfOneMomentWhileOthersWrite, TestLastWritten_IsNotTheLatestTime,
}

// These are set while TestPostgres and TestClickHouse run.
var (
	postgres         *testkit.Postgres
	clickHouseServer *testkit.ClickHouse
	newRecords       func() (url string)
)

// place returns where a new store may be made.
func place(t testing.TB) string {
	where := t.TempDir()
	if strings.Contains(t.Name(), "Postgres/") {
		where = postgres.NewURL()
	}
	if strings.Contains(t.Name(), "ClickHouse/") {
		where += andRecords + newRecords()
	}
	return where
}

func runAll(t *testing.T, tests ...[]func(*testing.T)) {
	for _, test := range slices.Concat(tests...) {
		name := runtime.FuncForPC(reflect.ValueOf(test).Pointer()).Name()
		t.Run(name[strings.LastIndexByte(name, '.')+len(".Test"):], test)
	}
}

func TestPostgres(t *testing.T) {
	postgres = testkit.StartPostgres(t)
	runAll(t, conformance, ofTables, onlyPostgres)
}

func TestClickHouse(t *testing.T) {
	clickHouseServer = testkit.StartClickHouse(t)
	newRecords = clickHouseServer.NewURL
	runAll(t, conformance, onlyClickHouse, onlyClickHouseServer)
}
