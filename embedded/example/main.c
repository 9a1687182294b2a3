// Firmware for an Arduino Mega 2560, on its USB serial port at 115,200 baud. Once provisioned, it reports pin A0 and
// its LED, and obeys the commands "led on" and "led off". Its settings are the seconds between readings.
#include <avr/io.h>
#include <stdlib.h>
#include <string.h>

#include "embedded/portcullis_device.h"

#define LED (1 << PB7)
#define USUAL_INTERVAL 5

static struct PclFrame frame;

static void start_hardware(void) {
  UCSR0A = 1 << U2X0;
  UBRR0 = 16;  // 16 MHz / 8 / 17, which is 2% fast, as in the board's own USB chip
  UCSR0B = 1 << RXEN0 | 1 << TXEN0;
  OCR1A = 15624;  // one second
  TCCR1B = 1 << WGM12 | 1 << CS12 | 1 << CS10;
  ADMUX = 1 << REFS0;
  ADCSRA = 1 << ADEN | 7;
  DDRB = LED;
}

static void send_byte(uint8_t byte, void* context) {
  (void)context;
  while ((UCSR0A & 1 << UDRE0) == 0) continue;
  UDR0 = byte;
}

static __attribute__((noinline)) uint16_t interval(void) {
  char settings[PCL_LONGEST_SETTINGS + 1] = {0};
  uint8_t length = 0;
  pcl_settings((uint8_t*)settings, &length);
  const uint16_t seconds = (uint16_t)strtoul(settings, NULL, 10);
  return seconds != 0 ? seconds : USUAL_INTERVAL;
}

static __attribute__((noinline)) void send_reading(void) {
  char text[24] = "a0=";
  ADCSRA |= 1 << ADSC;
  while ((ADCSRA & 1 << ADSC) != 0) continue;
  utoa(ADC, text + 3, 10);
  strlcat(text, (PORTB & LED) != 0 ? " led=on" : " led=off", sizeof text);
  if (pcl_seal_reading(frame.payload, (const uint8_t*)text, strlen(text)) != kPclOk) return;
  frame.kind = kPclReading;
  frame.length = strlen(text) + PCL_READING_OVERHEAD;
  pcl_send_frame(&frame, send_byte, NULL);
}

static uint8_t command_is(const char* text) {
  return frame.length == strlen(text) && memcmp(frame.payload, text, frame.length) == 0;
}

static void answer(void) {
  if (frame.kind == kPclCommand) {
    frame.kind = pcl_open_command(frame.payload, &frame.length);
    if (command_is("led on")) PORTB |= LED;
    if (command_is("led off")) PORTB &= (uint8_t)~LED;
    frame.length = 0;
  } else {
    frame.kind = pcl_provision(frame.kind, frame.payload, &frame.length);
  }
  pcl_send_frame(&frame, send_byte, NULL);
}

int main(void) {
  start_hardware();
  uint16_t seconds = 0;
  uint8_t line_is_busy = 0;
  for (;;) {
    if ((UCSR0A & 1 << RXC0) != 0) {
      line_is_busy = 1;
      if (pcl_receive_byte(&frame, UDR0)) answer();
    } else if ((TIFR1 & 1 << OCF1A) != 0) {
      TIFR1 = 1 << OCF1A;
      // Computing would lose bytes, so a reading waits for a quiet second.
      if (!line_is_busy && ++seconds >= interval()) {
        seconds = 0;
        send_reading();
      }
      line_is_busy = 0;
    }
  }
}
