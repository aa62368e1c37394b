#pragma once

// What Ctrl-C, SIGTERM and SIGHUP do while a verb writes its output.

namespace predstate::cli {

/// A signal removes this file and ends the program. Null for no file.
void remove_on_signal(const char* path);

/// From now on a signal ends the input instead of the program, so that a live filter can finish its output.
void end_input_on_signal();
/// Waits until the descriptor can be read. False if a signal has ended the input.
bool wait_for_input(int descriptor);
bool input_has_ended();
/// Ends the program by the signal that ended the input, if one did.
void obey_signal();

}  // namespace predstate::cli
