/*
 * One chunk, one holder whose applied state may lag the log, an upload, a sweeper, and a repack
 * that moves the chunk from its pack into an extent, or from one extent into the next. Writes may
 * go wrong, and an extent may rot. Clocks are arbitrary.
 * Safety: a referenced chunk can be read, unless rot has struck since it was last uploaded.
 *
 *   spin -run repack.pml                    the rules of docs/repack.md: hold
 * Each of these loses data:
 *   spin -DNO_VERIFY -run repack.pml        an extent commits without being read back
 *   spin -DDROP_FIRST -run repack.pml       the pack's copy goes before the commit
 *   spin -DNO_REFUSAL -run repack.pml       an extent commits though its stamp is below the fence
 *   spin -DUNFENCED_FILE -run repack.pml    a file goes as soon as no row names it
 *   spin -DUNFENCED_COPY -run repack.pml    the pack's copy goes as soon as the count names an extent
 *   spin -DREVIVE -run repack.pml           an upload relies on a swept chunk's bytes in an extent
 *   spin -DTRUST_EXTENT -run repack.pml     the pack's copy goes without a look at the extent
 */
#define MAX_TS 2
#define EXTENTS 3 /* ids 1 and 2; every attempt takes a new one */
#define NONE 0

/* replicated state, at the head of the log */
byte count, fence, home; /* home: the extent that the count record names */
bool record, row[EXTENTS];

/* the holder: its applied copy of that state, and its disk */
byte seen_fence, seen_home;
bool seen_record, seen_row[EXTENTS];
bool landed, file[EXTENTS], intact[EXTENTS]; /* intact: the file has the chunk's bytes */
byte landed_at, written_at[EXTENTS];

bool excused; /* rot has struck since the last upload began */

#define in_extent(id) (id != NONE && file[id] && intact[id])
#define readable (landed || in_extent(home))

active proctype upload() {
	byte stamp;
	bool rotted;
	do
	::	select(stamp : 1 .. MAX_TS);
		atomic {
			if :: stamp > landed_at -> landed_at = stamp :: else fi;
			landed = true;
			rotted = excused
		};
		if
		:: atomic { stamp >= fence ->
				count++; record = true;
				if :: rotted -> excused = false :: else fi;
				stamp = 0; rotted = false };
			count--
		:: atomic { stamp = 0; rotted = false } /* refused, or the client went away */
		fi
#ifdef REVIVE
	::	atomic { !record && row[1] && in_extent(1) -> count++; record = true; home = 1 };
		count--
#endif
	od
}

active proctype sweeper() {
	do
	:: atomic { record && count == 0 -> record = false; home = NONE }
	:: atomic { fence <= MAX_TS -> fence++ }
	od
}

active proctype repack() {
	byte id, from, stamp;
	bool takes, had_row;
	for (id : 1 .. EXTENTS - 1) {
		/* A rewrite leaves out the chunk if its count does not name the old extent. */
		atomic {
			had_row = row[id - 1];
			from = home;
			takes = record;
			!takes || readable
		};
		select(stamp : 1 .. MAX_TS);
		atomic {
			file[id] = true;
			written_at[id] = stamp;
			if :: intact[id] = takes :: intact[id] = false fi
		};
#ifdef DROP_FIRST
		if :: takes && intact[id] -> landed = false :: else fi;
#endif
		if
#ifdef NO_VERIFY
		:: true ->
#else
		:: intact[id] == takes ->
#endif
			if
#ifdef NO_REFUSAL
			:: atomic { true ->
#else
			:: atomic { stamp >= fence ->
#endif
				row[id] = true;
				if :: takes && record && home == from -> home = id :: else fi;
				if :: had_row -> row[id - 1] = false :: else fi }
			:: true /* refused, or the node crashed */
			fi
		:: true
		fi
	}
}

active proctype rot() {
	atomic { home != NONE -> intact[home] = false; excused = true }
}

active proctype holder() {
	byte id;
	do
	:: atomic {
		seen_fence = fence; seen_record = record; seen_home = home;
		seen_row[1] = row[1]; seen_row[2] = row[2] }
	:: atomic { landed && !seen_record && landed_at < seen_fence -> landed = false; landed_at = 0 }
#ifdef TRUST_EXTENT
	:: seen_home != NONE ->
#else
	:: in_extent(seen_home) ->
#endif
		atomic {
			if
#ifdef UNFENCED_COPY
			:: true -> landed = false; landed_at = 0
#else
			:: landed_at < seen_fence -> landed = false; landed_at = 0
			:: else
#endif
			fi
		}
	:: atomic {
		select(id : 1 .. EXTENTS - 1);
		if
#ifdef UNFENCED_FILE
		:: !seen_row[id] -> file[id] = false
#else
		:: !seen_row[id] && written_at[id] < seen_fence -> file[id] = false
#endif
		:: else
		fi;
		id = 0 }
	od
}

active proctype safety() { end: atomic { count > 0 && !readable && !excused -> assert(false) } }
