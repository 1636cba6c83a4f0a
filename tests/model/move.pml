/*
 * One chunk and two holders whose applied state may lag the log. An upload anchors on either.
 * Each may take itself for the one with a surplus copy, hand that over to the other and drop it.
 * Safety: a referenced chunk is on some disk.
 *
 *   spin -run move.pml                the hand-over of src/placement/repair/repair_page.h: holds
 *   spin -DPROBE -run move.pml        "do you have it?" counts as a copy: loses data
 *   spin -DFENCE_ONLY -run move.pml   the stamp ignores the source's written_at: loses data
 *   spin -DNO_RECHECK -run move.pml   the drop ignores anchors that came meanwhile: loses data
 */
#define MAX_TS 2

/* replicated state, at the head of the log */
byte count, fence;
bool record;

/* each holder: its applied copy of that state, and its disk */
byte seen_fence[2], written_at[2];
bool seen_record[2], present[2], anchored_since[2];

inline anchor(holder, ts) {
	if :: ts > written_at[holder] -> written_at[holder] = ts :: else fi;
	present[holder] = true;
	anchored_since[holder] = true
}
inline unlink(holder) { present[holder] = false; written_at[holder] = 0 }

active proctype upload() {
	byte stamp, at;
	do
	:: atomic { select(stamp : 1 .. MAX_TS); select(at : 0 .. 1); anchor(at, stamp) };
		atomic {
			if
			:: stamp >= fence && count < 2 -> count++; record = true
			:: true /* refused, or the client went away */
			fi;
			stamp = 0; at = 0
		}
	od
}

/* Deletes and the sweep, as the log orders them. */
active proctype log() {
	do
	:: atomic { count > 0 -> count-- }
	:: atomic { record && count == 0 -> record = false }
	:: atomic { fence <= MAX_TS -> fence++ }
	od
}

/* The unlink rule of gc.pml. */
proctype collector(byte me) {
	do
	:: atomic { seen_fence[me] = fence; seen_record[me] = record }
	:: atomic { present[me] && !seen_record[me] && written_at[me] < seen_fence[me] -> unlink(me) }
	od
}

/* Three steps: watch the copy, anchor it on the other holder, and drop it. */
proctype mover(byte me) {
	byte stamp;
	do
	:: atomic { present[me] && seen_record[me] ->
			anchored_since[me] = false;
#ifdef FENCE_ONLY
			stamp = seen_fence[me]
#else
			stamp = (written_at[me] > seen_fence[me] -> written_at[me] : seen_fence[me])
#endif
		};
#ifdef PROBE
		atomic { /* even a probe that ends the other's watch is not enough */
			if
			:: present[1 - me] -> anchored_since[1 - me] = true
			:: else -> anchor(1 - me, stamp)
			fi;
			stamp = 0
		};
#else
		atomic { anchor(1 - me, stamp); stamp = 0 };
#endif
#ifdef NO_RECHECK
		atomic { unlink(me) }
#else
		atomic { if :: !anchored_since[me] -> unlink(me) :: else fi }
#endif
	od
}

init { atomic { run collector(0); run collector(1); run mover(0); run mover(1) } }

active proctype safety() { end: atomic { count > 0 && !present[0] && !present[1] -> assert(false) } }
