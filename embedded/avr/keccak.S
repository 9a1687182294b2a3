; keccak_turn_lanes, as shake.c declares it. X walks the state, Y is the effect, and Z the lane being written.

; A product shifts by any number of bits in two cycles, and whole bytes move by where they are stored.
.macro lane place, turn
  subi r30, lo8(8 * (at - \place))
  sbci r31, hi8(8 * (at - \place))
  ldi r20, 1 << (\turn % 8)
  .irp i, 0, 1, 2, 3, 4, 5, 6, 7
  ld r18, X+
  ldd r19, Y + 8 * column + \i
  eor r18, r19
  mul r18, r20
  .if \i == 0
  movw r22, r0
  .else
  or r0, r23
  std Z + (\i + \turn / 8) % 8, r0
  mov r23, r1
  .endif
  .endr
  or r22, r23
  std Z + \turn / 8, r22
  .set at, \place
  .set column, (column + 1) % 5
.endm

; Where each of five lanes goes, and how far it turns.
.macro row p0, t0, p1, t1, p2, t2, p3, t3, p4, t4
  lane \p0, \t0
  lane \p1, \t1
  lane \p2, \t2
  lane \p3, \t3
  lane \p4, \t4
.endm

  .section .text.keccak_turn_lanes, "ax", @progbits
  .global keccak_turn_lanes
keccak_turn_lanes:
  push r28
  push r29
  movw r30, r24
  movw r26, r22
  movw r28, r20
  .set at, 0
  .set column, 0
  row 0, 0, 10, 1, 20, 62, 5, 28, 15, 27
  row 16, 36, 1, 44, 11, 6, 21, 55, 6, 20
  row 7, 3, 17, 10, 2, 43, 12, 25, 22, 39
  row 23, 41, 8, 45, 18, 15, 3, 21, 13, 8
  row 14, 18, 24, 2, 9, 61, 19, 56, 4, 14
  clr r1
  pop r29
  pop r28
  ret
