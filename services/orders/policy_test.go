package orders

import "testing"

func TestRefundByAge(t *testing.T) {
	for days, want := range map[int]string{0: "199.99", 7: "199.99", 8: "195.60", 364: "0.54", 365: "0.00", 4000: "0.00"} {
		if got, _ := refundFor(order{Status: delivered, Amount: 199_99, Days: days}); got.String() != want {
			t.Errorf("after %d days: %s, want %s", days, got, want)
		}
	}
}
