sig Period {}
sig Room { seats: one Int } { seats >= 1 and seats <= 7 }
sig Teacher { away: some Period }
sig Lecture { students: one Int, period: one Period, room: one Room, teacher: one Teacher }

fact {
    all t: Teacher | some teacher.t
    all l: Lecture | l.students >= 2 and l.students <= l.room.seats and l.period not in l.teacher.away
    all disj a, b: Lecture | a.period = b.period implies a.room != b.room and a.teacher != b.teacher
}
