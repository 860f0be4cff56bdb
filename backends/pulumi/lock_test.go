package pulumi

import "testing"

func FuzzParseLock(f *testing.F) {
	f.Add([]byte(`{"pid":7,"username":"ci","hostname":"h","timestamp":"2026-03-01T19:00:00+09:00"}`))
	f.Add([]byte(`{"stateguard":{"leaseSeconds":9223372036854775807}}`))
	f.Add([]byte("\xff\xfe{\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		lock := ParseLock("id", data)
		if lock.ID != "id" || lock.Lease < 0 || lock.Unreadable != "" && (lock.PID != 0 || lock.Host != "" || lock.Lease != 0) {
			t.Errorf("%q gives %+v", data, lock)
		}
	})
}
