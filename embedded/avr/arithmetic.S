; lattice/rlwe/arithmetic.h for n up to 512. No branch depends on a coefficient.
;
; q is 1 mod 256, so a Montgomery reduction is two 8-bit products.
#include "lattice/rlwe/arithmetic.h"

#define Q_HIGH (RLWE_Q >> 8)
#define zero r2
#define q_high r18
#define reciprocal r19  // 2^11 / Q_HIGH

.macro function name
  .section .text.\name, "ax", @progbits
  .global \name
\name:
  .irp register, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 28, 29
  push \register
  .endr
  clr zero
  ldi q_high, Q_HIGH
  ldi reciprocal, (2048 + Q_HIGH / 2) / Q_HIGH
  movw r4, r22  ; the polynomial
  movw r8, r24  ; n
  movw r10, r22  ; its end
  .rept 2
  add r10, r24
  adc r11, r25
  .endr
.endm

.macro return
  .irp register, 29, 28, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2
  pop \register
  .endr
  clr r1
  ret
.endm

.macro add_cross_product signed, unsigned
  mulsu \signed, \unsigned
  sbc r25, zero
  add r17, r0
  adc r24, r1
  adc r25, zero
.endm

; r25:r24 = r21:r20 * r23:r22 / 2^16 mod q, within q / 2 + 48 of the exact quotient. It overwrites r16 and r17.
.macro montgomery
  muls r21, r23
  movw r24, r0
  mul r20, r22
  movw r16, r0
  add_cross_product r21, r22
  add_cross_product r23, r20
  mul r16, q_high
  sub r17, r0
  sbc r24, r1
  sbc r25, zero
  mulsu r17, q_high
  adc r24, zero  ; taking a negative byte off itself carries
  adc r25, zero
  sub r24, r0
  sbc r25, r1
.endm

; Brings r21:r20 within 6,402 of zero. It overwrites r17.
.macro reduce
  mulsu r21, reciprocal
  mov r17, r1
  subi r17, -4
  asr r17
  asr r17
  asr r17
  mulsu r17, q_high
  sbc r0, zero
  sub r20, r17
  sbc r21, r0
.endm

.macro until_end label
  cp r30, r10
  cpc r31, r11
  breq .+2
  rjmp \label
.endm

; Z and Y walk the two halves of each block, r9:r8 bytes apart, and r7:r6 walks the twiddles.
.macro layer butterfly, is_forward, reducing
  movw r30, r4
  movw r24, r8
  lsr r25
  ror r24
  mov r3, r24  ; the butterflies of a block, where 0 is 256
1:
  movw r28, r30
  add r28, r8
  adc r29, r9
  movw r12, r30
  movw r30, r6
  .if \is_forward
  lpm r22, Z+
  lpm r23, Z+
  movw r6, r30
  .else
  sbiw r30, 2
  movw r6, r30
  lpm r22, Z+
  lpm r23, Z
  .endif
  movw r30, r12
  mov r26, r3
2:
  \butterfly \reducing
  dec r26
  brne 2b
  movw r30, r28
  until_end 1b
.endm

.macro forward_butterfly reducing
  ld r20, Y
  ldd r21, Y+1
  montgomery
  ld r20, Z
  ldd r21, Z+1
  .if \reducing
  reduce
  .endif
  movw r16, r20
  add r20, r24
  adc r21, r25
  sub r16, r24
  sbc r17, r25
  st Z+, r20
  st Z+, r21
  st Y+, r16
  st Y+, r17
.endm

.macro inverse_butterfly reducing
  ld r20, Z
  ldd r21, Z+1
  ld r14, Y
  ldd r15, Y+1
  movw r24, r20
  add r20, r14
  adc r21, r15
  .if \reducing
  reduce
  .endif
  st Z+, r20
  st Z+, r21
  movw r20, r14
  sub r20, r24
  sbc r21, r25
  montgomery
  st Y+, r24
  st Y+, r25
.endm

; Runs the layer in one form twice and in the other once, by the count in r27.
.macro layer_in_turn butterfly, is_forward, usually_reducing
  dec r27
  brne 3f
  rjmp 4f
3:
  layer \butterfly, \is_forward, \usually_reducing
  rjmp 5f
4:
  layer \butterfly, \is_forward, 1-\usually_reducing
  ldi r27, 3
5:
.endm

; A layer adds at most 9,200, so reducing in every third keeps values below 31,600, and below 15,600 just after it.
function rlwe_ntt
  ldi r24, lo8(kRlweTwiddles + 2)
  ldi r25, hi8(kRlweTwiddles + 2)
  movw r6, r24
  ldi r27, 3
next_forward_layer:
  layer_in_turn forward_butterfly, 1, 0
  lsr r9
  ror r8
  sbrs r8, 0
  rjmp next_forward_layer
  return

; After two layers that reduce, values are below 8,000, and can double twice before the next reduction.
function rlwe_inverse_ntt
  push r24
  push r25
  lsl r24
  rol r25
  subi r24, lo8(-(kRlweTwiddles))
  sbci r25, hi8(-(kRlweTwiddles))
  movw r6, r24
  ldi r24, 2
  mov r8, r24
  clr r9
  ldi r27, 3
next_inverse_layer:
  layer_in_turn inverse_butterfly, 0, 1
  lsl r8
  rol r9
  movw r30, r4
  add r30, r8
  adc r31, r9
  until_end next_inverse_layer
  pop r25
  pop r24
  ; 2^32 / n
  ldi r22, lo8((1 << 23) % RLWE_Q)
  ldi r23, hi8((1 << 23) % RLWE_Q)
  sbrs r25, 0
  rjmp 1f
  ldi r22, lo8((1 << 24) % RLWE_Q)
  ldi r23, hi8((1 << 24) % RLWE_Q)
1:
  movw r30, r4
2:
  ld r20, Z
  ldd r21, Z+1
  montgomery
  st Z+, r24
  st Z+, r25
  until_end 2b
  return

function rlwe_multiply
  movw r26, r20
  movw r30, r4
1:
  ld r20, Z
  ldd r21, Z+1
  ld r22, X+
  ld r23, X+
  montgomery
  st Z+, r24
  st Z+, r25
  until_end 1b
  return

function rlwe_normalise
  movw r30, r4
1:
  ld r20, Z
  ldd r21, Z+1
  reduce
  mov r16, r21
  lsl r16
  sbc r16, r16
  mov r17, r16
  andi r16, 1
  andi r17, Q_HIGH
  add r20, r16
  adc r21, r17
  st Z+, r20
  st Z+, r21
  until_end 1b
  return
