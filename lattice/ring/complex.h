#pragma once

namespace portcullis {

// std::complex takes no vectors, and its product branches on its operands.
template <class T>
struct Complex {
  T re;
  T im;

  friend Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
  friend Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
  friend Complex operator*(Complex a, Complex b) { return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re}; }
  friend Complex operator*(Complex a, double scale) { return {a.re * scale, a.im * scale}; }
  friend Complex conjugate(Complex a) { return {a.re, -a.im}; }
};

}  // namespace portcullis
